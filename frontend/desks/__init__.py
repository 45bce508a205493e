"""What the annotator's and the adjudicator's pages share: their controls, keys and exchange with the server."""
