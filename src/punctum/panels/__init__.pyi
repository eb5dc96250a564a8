from .compare.panel import ComparePanel as ComparePanel
from .domains.panel import DomainPanel as DomainPanel
from .fish.panel import FishPanel as FishPanel
from .gold.panel import GoldPanel as GoldPanel
from .receptors.panel import ReceptorsPanel as ReceptorsPanel
from .simulator.panel import SimulatorPanel as SimulatorPanel
from .study.panel import StudyPanel as StudyPanel
from .vegf.panel import VegfPanel as VegfPanel
