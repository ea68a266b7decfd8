maildir: mail
keep: forever
feeds:
  - {url: feed.xml, category: News}
  - feed.json
rules:
  - match: {title: Waiting}
    folder: Later
    flags: [flagged]
