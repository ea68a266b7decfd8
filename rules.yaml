# An annotated example that runs as it is, with no network and no account: contrib/demo.
# Relative paths are relative to this file. docs/configuration.rst describes every key.

maildir: Maildir
# To deliver to a mail account, put this in place of the line above:
# imap:
#   host: imap.example.org
#   user: me@example.org
#   password: ${IMAP_PASSWORD}       # from the environment; or password_command, or token_command
#   security: tls                    # tls | starttls | none

defaults:                            # any feed option
  folder: Feeds/{category}           # also {feed}, {year} and {month}
  updates: replace                   # when an article is edited: replace | reply | ignore
  images: remote                     # remote | embed | none

feeds:
  # - https://example.org/feed.xml   # an address alone is enough
  - url: contrib/samples/gazette.xml # so is a local file
    category: News
    tier: 1                          # 1 is the most trusted publisher
  - url: contrib/samples/courier.xml
    category: News
    tier: 1
  - url: contrib/samples/wire.json
    category: News
  - url: contrib/samples/tech.xml
    category: Tech
  - url: contrib/samples/photos.xml
    name: Harbour Light
    category: Photos/Film

rules:                               # for each action, the first matching rule that sets it wins
  - match: {category: Photos}        # also matches Photos/Film
    folder: Pictures
  - match: {title: /sponsored|giveaway/}
    drop: true
  - match: {tag: [security, cve]}    # the article's own categories; a list means any of them
    flags: [flagged]

stories:                             # reports of one event share a thread
  keywords: {ferry: 1}               # words that raise a story's score
  digest: {every: 1d, top: 5}        # the top stories, in Feeds/Digests
