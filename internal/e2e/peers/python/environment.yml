# The official Python SDK, and the libraries that decide what its client refuses.
channels: [conda-forge]
dependencies:
  - python=3.12
  - mcp=1.28.1
  - pydantic=2.14.1
  - jsonschema=4.26.0
