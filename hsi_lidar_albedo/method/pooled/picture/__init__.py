"""The cube, as broad bands over small groups of like pixels."""
