<?xml version="1.0" encoding="utf-8"?>
<!-- A made-up sample, in Atom. -->
<feed xmlns="http://www.w3.org/2005/Atom">
  <title>Small Systems</title>
  <link href="https://systems.example/"/>
  <id>tag:systems.example,2026:feed</id>
  <updated>2026-03-09T08:00:00Z</updated>
  <entry>
    <title>Replacing a file without ever losing it</title>
    <link href="https://systems.example/atomic-writes"/>
    <id>tag:systems.example,2026:2</id>
    <updated>2026-03-09T08:00:00Z</updated>
    <content type="html"><![CDATA[
<p>Opening a file for writing empties it first. If the power fails just then, both versions are gone. Write a second file and <a href="/glossary#rename">rename</a> it instead:</p>
<pre><code>with open(draft, "wb") as file:
    file.write(data)
    file.flush()
    os.fsync(file.fileno())
os.replace(draft, path)</code></pre>
<table>
<tr><th>Power fails</th><th>In place</th><th>With a rename</th></tr>
<tr><td>while writing</td><td>half a file</td><td>the old file</td></tr>
<tr><td>afterwards</td><td>the new file</td><td>the new file</td></tr>
</table>
<blockquote><p>The draft must be on the same file system, or <code>os.replace</code> fails.</p></blockquote>
    ]]></content>
  </entry>
  <entry>
    <title>Update your router's firmware this week</title>
    <link href="https://systems.example/router"/>
    <id>tag:systems.example,2026:1</id>
    <updated>2026-03-02T17:30:00Z</updated>
    <category term="security"/>
    <summary>This one has the tag "security", so the example rules flag it.</summary>
  </entry>
</feed>
