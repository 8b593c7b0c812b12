"""The tournament: over a finite class, over linear functions, and over the ℓ₁ ball."""
