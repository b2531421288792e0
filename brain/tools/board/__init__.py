"""The board: cards that people and agents make, claim, move and report on."""
