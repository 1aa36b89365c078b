"""TensorFlow."""

from provisioner.frameworks.base import Framework

TENSORFLOW = Framework(
    name="tensorflow",
    title="TensorFlow",
    short="tf",
    distributions=("tensorflow", "tensorflow-gpu", "tensorflow-cpu", "tensorflow-base", "tensorflow-intel"),
    wheels=("tensorflow", "tensorflow-gpu", "tensorflow-cpu"),
    companions=(),
    modules=("tensorflow",),
    defaults=(("TF_FORCE_GPU_ALLOW_GROWTH", "true"),),
    uses_xla=True,
    first_for_keras_3="2.16",
    gpus_in_r='reticulate::import("tensorflow")$config$experimental$list_physical_devices("{device}")',
    probes=("check_tensorflow", "tensorflow_kernels", "reference"),
)
