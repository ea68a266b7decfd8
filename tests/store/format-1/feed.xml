<?xml version="1.0" encoding="utf-8"?>
<rss version="2.0"><channel><title>Format one</title><link>https://one.example/</link>
<item><title>With every key</title><guid>urn:one:1</guid><link>https://one.example/1?utm_source=rss</link>
<pubDate>Sun, 08 Mar 2026 18:42:07 GMT</pubDate><description>Café &amp;amp; &lt;b&gt;bold&lt;/b&gt; words.</description></item>
<item><description>A bare note with &lt;a href="/there"&gt;a link&lt;/a&gt;.</description></item>
<item><description>&lt;img src="https://cdn.one.example/a.png?Expires=1"&gt;</description></item>
<item><title>An episode</title><enclosure url="https://one.example/a.mp3" type="audio/mpeg" length="9000"/></item>
<item><title>Waiting in the outbox</title><link>https://one.example/5</link><description>Not yet sent.</description></item>
</channel></rss>
