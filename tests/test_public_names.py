import subprocess
import sys


def test_documented_modules_are_attributes_and_load_on_first_use():
    code = "import sys, tfpcd; tfpcd.io.read_shape, tfpcd.metrics.compare_clouds, tfpcd.datasets.load_dataset"
    subprocess.run([sys.executable, "-c", f"{code}; assert 'tensorflow' not in sys.modules"], check=True)
