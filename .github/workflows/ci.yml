name: CI

on: [push, pull_request]

permissions:
  contents: read

jobs:
  checks:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      # A missing browser or database server fails. Only the public data sets, which are not in the repository, may lack.
      - run: bash .ci/run
        env:
          ODGA_DATA: none
