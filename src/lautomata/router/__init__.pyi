from .router import NoChoiceError as NoChoiceError, Router as Router, Ticket as Ticket
