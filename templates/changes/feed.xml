<?xml version="1.0" encoding="utf-8"?>
{% set base = ctx.base_url %}
<feed xmlns="http://www.w3.org/2005/Atom">
  <id>{{ base }}/changes?{{ query }}</id>
  <title>Promptshelf changes</title>
  <link href="{{ base }}/changes?{{ query }}"/>
  <link rel="self" href="{{ base }}/changes.atom?{{ query }}"/>
  <updated>{{ updated.isoformat() }}</updated>
  <author><name>Promptshelf</name></author>
  {% for each in items %}
    {% set entry, version = each.entry, each.version %}
    <entry>
      <id>urn:promptshelf:{{ entry.id }}:{{ version.number }}</id>
      <title>{{ "Breaking: " if version.breaking }}{{ entry.title|truncate(200)|xml }} v{{ version.number }} ({{ entry.server.name|xml }})</title>
      <link href="{{ base }}{{ entry.url }}/history?to={{ version.number }}"/>
      <updated>{{ version.created_at.isoformat() }}</updated>
      <category term="{{ version.change }}"/>
      <summary>{{ version.summary|xml }}{% if version.note %}. Note: {{ version.note|xml }}{% endif %}</summary>
    </entry>
  {% endfor %}
</feed>
