"""Describes rules.yaml to editors."""

from typing import Any

from pydantic.json_schema import GenerateJsonSchema

from rss2imap.config.schema import FILE


class _WithoutTitles(GenerateJsonSchema):
    """A title would only repeat its key."""

    def field_title_should_be_set(self, schema: object) -> bool:
        return False


def json_schema() -> dict[str, Any]:
    generator = _WithoutTitles(union_format="primitive_type_array")
    return {"$schema": generator.schema_dialect, "title": "rss2imap rules.yaml"} | generator.generate(FILE)
