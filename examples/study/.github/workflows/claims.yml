name: claims
on: [push, pull_request]
jobs:
  claims:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      # Set the repository variable SEMPROOF_GIT_URL to the address that you cloned semproof from.
      - run: pip install pytest "git+$SEMPROOF"
        env:
          SEMPROOF: ${{ vars.SEMPROOF_GIT_URL }}
      - run: pytest
