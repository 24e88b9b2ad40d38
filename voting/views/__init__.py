"""The voters' pages. They read requests and fill templates; the rules are beside this package."""
