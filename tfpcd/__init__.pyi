from . import api as api
from . import config as config
from . import datasets as datasets
from . import figures as figures
from . import io as io
from . import layers as layers
from . import losses as losses
from . import metrics as metrics
from . import models as models
from . import ops as ops
from . import process as process
from .errors import UserError as UserError
from .geometry.cloud import Cloud as Cloud
from .geometry.cloud import Mesh as Mesh
from .io import read_cloud as read_cloud
from .io import write_cloud as write_cloud
from .io import write_mesh as write_mesh
from .scans import denoise as denoise
from .scans import mesh as mesh
from .scans import normals as normals
from .scans import upsample as upsample
from .scans import with_normals as with_normals
from .tasks import load as load

__version__: str
