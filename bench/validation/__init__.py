"""Physical validation: do the integrators sample what they claim? See docs/validation.md."""
