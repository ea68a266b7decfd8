<?xml version="1.0" encoding="utf-8"?>
<!-- A made-up sample, in RSS 1.0. -->
<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns="http://purl.org/rss/1.0/">
  <channel rdf:about="https://courier.example/">
    <title>Island Courier</title>
    <link>https://courier.example/</link>
    <description>The view from across the sound</description>
  </channel>
  <item rdf:about="https://courier.example/ferry">
    <title>Island crossing gets its first electric ferry</title>
    <link>https://courier.example/ferry</link>
    <description>Passengers called the new electric ferry eerily quiet as it made its first island crossing today.</description>
  </item>
  <item rdf:about="https://courier.example/giveaway">
    <title>Giveaway: win a tote bag</title>
    <link>https://courier.example/giveaway</link>
    <description>The example rules drop this one.</description>
  </item>
</rdf:RDF>
