"""What all models share: their base classes, parameters, inputs and simulation."""
