"""Evidence that is measured from the file and needs no trained model. None of it moves the verdict."""
