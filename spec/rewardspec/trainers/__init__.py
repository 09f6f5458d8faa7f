"""How trainers call a reward: conventions, rubrics and rows."""
