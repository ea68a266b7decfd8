<?xml version="1.0" encoding="utf-8"?>
<!-- A made-up sample. Its items have no dates, so they count as today's news whenever it is first read. -->
<rss version="2.0">
  <channel>
    <title>Harbour Gazette</title>
    <link>https://gazette.example/</link>
    <description>News from a town that does not exist</description>
    <item>
      <title>Electric ferry enters service on the island crossing</title>
      <link>https://gazette.example/electric-ferry?utm_source=rss</link>
      <guid isPermaLink="false">gazette-102</guid>
      <description><![CDATA[
        <p>The first electric ferry on the island crossing entered service this morning, carrying 140 passengers
        across the sound in 25 minutes.</p>
        <p>The vessel charges at both piers while it loads. The diesel boat that it replaces will be kept for
        storms and for the summer peak.</p>
        <h2>What changes</h2>
        <ul>
          <li>Crossings leave every 40 minutes instead of every hour.</li>
          <li>Bicycles travel free.</li>
          <li>Fares stay as they are until spring: see the <a href="/timetable">new timetable</a>.</li>
        </ul>
      ]]></description>
    </item>
    <item>
      <title>Library to open on Sundays</title>
      <link>https://gazette.example/library-sundays</link>
      <guid isPermaLink="false">gazette-101</guid>
      <description>The reading room will open from noon to five, after a trial drew twice the expected visitors.</description>
    </item>
  </channel>
</rss>
