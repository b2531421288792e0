"""Language models, the encoder, their files and their queue."""
