"""The steps of a pass. They carry decisions from the stage packages to the store and the outputs."""
