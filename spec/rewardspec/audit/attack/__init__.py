"""`rewardspec attack`: scripted policies, played through an environment's own scoring."""

from rewardspec.audit.attack.battery import Attack, Battery, Policy

__all__ = ["Attack", "Battery", "Policy"]
