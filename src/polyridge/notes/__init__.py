"""Remarks and figures as sentences, which the terminal, the report and the exports share."""
