"""An annotator's work: the queue, the one save path, and their own answers."""
