"""Where each module and name of `tf.contrib` and `tensorflow.examples` comes from. The packages between are implied."""

from __future__ import annotations

_V1, _INSIDE = "tensorflow.compat.v1", "tensorflow.python"
_SMALL = ".parts.small_functions"
_LAYERS = {
    "tf_slim.layers": "*",
    ".parts.layers": "embed_sequence embedding_lookup_unique",
    f"{_V1}.nn": "safe_embedding_lookup_sparse",
}
_SCOPES_AND_VARIABLES = {"tf_slim.ops.arg_scope": "*", "tf_slim.ops.variables": "*"}
_RNN_CELLS = (
    "BasicLSTMCell BasicRNNCell DeviceWrapper DropoutWrapper GRUCell LSTMCell LSTMStateTuple MultiRNNCell RNNCell"
)
_WRAPPERS = "EmbeddingWrapper InputProjectionWrapper OutputProjectionWrapper"
_CUDNN_LAYERS = "CudnnGRU CudnnLSTM CudnnRNNRelu CudnnRNNTanh"
_CUDNN_CELLS = "CudnnCompatibleGRUCell CudnnCompatibleLSTMCell"
_VOCABULARY = {".parts.vocabulary": "CategoricalVocabulary TOKENIZER_RE VocabularyProcessor tokenizer"}
_TPU_ESTIMATOR = "tensorflow_estimator.python.estimator.tpu"

# A module: the modules that its names come from. "*" is all of their public names, and `a=b` is their b as our a.
ASSEMBLED: dict[str, dict[str, str]] = {
    "contrib.slim": {"tf_slim": "*", **_LAYERS},
    "contrib.layers": _LAYERS,
    "contrib.layers.python.layers": _LAYERS,
    "contrib.framework": {
        **_SCOPES_AND_VARIABLES,
        _V1: "TensorSpec argsort assert_same_float_dtype assert_scalar convert_to_tensor_or_sparse_tensor "
        "is_tensor sort",
        f"{_INSIDE}.framework.ops": "prepend_name_scope strip_name_scope",
        f"{_INSIDE}.framework.smart_cond": "smart_case smart_cond smart_constant_value",
        f"{_INSIDE}.util.deprecation": "deprecated deprecated_arg_values deprecated_args",
        _SMALL: "get_name_scope init_from_checkpoint list_variables load_checkpoint load_variable",
    },
    "contrib.framework.python.ops": _SCOPES_AND_VARIABLES,
    "contrib.framework.python.framework.checkpoint_utils": {
        _SMALL: "init_from_checkpoint list_variables load_checkpoint load_variable"
    },
    "contrib.training": {
        ".parts.hparams": "HParams parse_values",
        "tf_slim.training.training": "*",
        "tf_slim.training.evaluation": "*",
    },
    "contrib.rnn": {
        f"{_INSIDE}.ops.rnn_cell_impl": f"{_RNN_CELLS} LayerRNNCell ResidualWrapper",
        f"{_INSIDE}.ops.rnn": "static_bidirectional_rnn static_rnn static_state_saving_rnn "
        "transpose_batch_time=_transpose_batch_time",
        ".parts.cells": "GRUBlockCell GRUBlockCellV2 LSTMBlockCell LSTMBlockFusedCell LayerNormBasicLSTMCell",
        ".parts.cell_wrappers": f"{_WRAPPERS} TimeReversedFusedRNN stack_bidirectional_dynamic_rnn "
        "stack_bidirectional_rnn",
    },
    "contrib.rnn.python.ops.core_rnn_cell": {
        f"{_INSIDE}.ops.rnn_cell_impl": "RNNCell",
        ".parts.cell_wrappers": f"{_WRAPPERS} _linear=linear",
    },
    "contrib.cudnn_rnn": {".parts.cudnn_layers": _CUDNN_LAYERS, ".parts.cudnn_cells": _CUDNN_CELLS},
    "contrib.cudnn_rnn.python.ops.cudnn_rnn_ops": {".parts.cudnn_ops": "*", ".parts.cudnn_cells": _CUDNN_CELLS},
    "contrib.seq2seq": {
        ".parts.decoding": "BasicDecoder BasicDecoderOutput Decoder dynamic_decode sequence_loss",
        ".parts.decoding_helpers": "CustomHelper GreedyEmbeddingHelper Helper InferenceHelper SampleEmbeddingHelper "
        "ScheduledEmbeddingTrainingHelper TrainingHelper",
        ".parts.attention": "AttentionMechanism AttentionWrapper AttentionWrapperState BahdanauAttention "
        "LuongAttention hardmax",
        ".parts.beam_search": "BeamSearchDecoder BeamSearchDecoderOutput BeamSearchDecoderState "
        "FinalBeamSearchDecoderOutput gather_tree tile_batch",
    },
    "contrib.legacy_seq2seq": {
        ".parts.legacy_seq2seq": "attention_decoder basic_rnn_seq2seq embedding_attention_decoder "
        "embedding_attention_seq2seq embedding_rnn_decoder embedding_rnn_seq2seq model_with_buckets rnn_decoder "
        "sequence_loss sequence_loss_by_example"
    },
    "contrib.crf": {
        ".parts.crf": "crf_binary_score crf_decode crf_log_likelihood crf_log_norm crf_sequence_score crf_unary_score "
        "viterbi_decode"
    },
    "contrib.opt": {
        ".parts.optimizers": "AdamWOptimizer DecoupledWeightDecayExtension LazyAdamOptimizer MomentumWOptimizer "
        "ScipyOptimizerInterface extend_with_decoupled_weight_decay"
    },
    "contrib.losses": {"tf_slim.losses": "*"},
    "contrib.metrics": {"tf_slim.metrics": "*", _V1: "confusion_matrix"},
    "contrib.data": {
        f"{_V1}.data.experimental": "AUTOTUNE CheckpointInputPipelineHook Counter CsvDataset RandomDataset Reducer "
        "TFRecordWriter bucket_by_sequence_length choose_from_datasets copy_to_device dense_to_sparse_batch "
        "enumerate_dataset get_single_element group_by_reducer group_by_window ignore_errors "
        "make_batched_features_dataset make_csv_dataset make_saveable_from_iterator map_and_batch parallel_interleave "
        "parse_example_dataset prefetch_to_device rejection_resample sample_from_datasets scan shuffle_and_repeat "
        "unbatch unique",
        _SMALL: "batch_and_drop_remainder padded_batch_and_drop_remainder sloppy_interleave",
    },
    "contrib.lookup": {
        f"{_INSIDE}.ops.lookup_ops": "FastHashSpec HasherSpec IdTableWithHashBuckets KeyValueTensorInitializer "
        "MutableDenseHashTable=DenseHashTable MutableHashTable StrongHashSpec TextFileIdTableInitializer TextFileIndex "
        "TextFileInitializer TextFileStringTableInitializer index_table_from_file index_to_string_table_from_file",
        _SMALL: "HashTable index_table_from_tensor index_to_string_table_from_tensor",
    },
    "contrib.signal": {
        f"{_V1}.signal": "frame hamming_window hann_window inverse_stft inverse_stft_window_fn "
        "linear_to_mel_weight_matrix mfccs_from_log_mel_spectrograms overlap_and_add stft"
    },
    "contrib.distributions": {
        f"{_V1}.distributions": "Bernoulli Beta Categorical Dirichlet DirichletMultinomial Distribution Exponential "
        "FULLY_REPARAMETERIZED Gamma Laplace Multinomial NOT_REPARAMETERIZED Normal RegisterKL "
        "ReparameterizationType StudentT Uniform kl_divergence",
        f"{_INSIDE}.ops.distributions.normal": "NormalWithSoftplusScale",
        f"{_INSIDE}.ops.distributions.util": "fill_triangular fill_triangular_inverse softplus_inverse",
    },
    "contrib.summary": {
        f"{_INSIDE}.ops.summary_ops_v2": "all_summary_ops=all_v2_summary_ops always_record_summaries audio "
        "create_file_writer flush generic graph=graph_v1 histogram image initialize never_record_summaries "
        "record_summaries_every_n_global_steps scalar should_record_summaries summary_writer_initializer_op"
    },
    "contrib.tpu": {
        f"{_V1}.tpu": "CrossShardOptimizer batch_parallel bfloat16_scope core cross_replica_sum initialize_system "
        "outside_compilation replicate rewrite shard shutdown_system",
        f"{_TPU_ESTIMATOR}.tpu_config": "InputPipelineConfig RunConfig TPUConfig",
        f"{_TPU_ESTIMATOR}.tpu_estimator": "TPUEstimator TPUEstimatorSpec",
    },
    "contrib.cluster_resolver": {
        f"{_V1}.distribute.cluster_resolver": "ClusterResolver SimpleClusterResolver SlurmClusterResolver "
        "TFConfigClusterResolver TPUClusterResolver UnionClusterResolver=UnionResolver"
    },
    "contrib.estimator": {
        f"{_V1}.estimator": "add_metrics",
        f"{_V1}.estimator.experimental": "build_raw_supervised_input_receiver_fn dnn_logit_fn_builder "
        "linear_logit_fn_builder",
    },
    "contrib.eager": {
        _V1: "GradientTape custom_gradient enable_eager_execution executing_eagerly make_template py_func=py_function",
        f"{_V1}.train": "Checkpoint",
        f"{_INSIDE}.eager.backprop": "gradients_function implicit_gradients=implicit_grad "
        "implicit_value_and_gradients=implicit_val_and_grad value_and_gradients_function=val_and_grad_function",
        f"{_INSIDE}.eager.context": "num_gpus",
        f"{_INSIDE}.eager.function": "defun",
        f"{_INSIDE}.ops.resource_variable_ops": "Variable=ResourceVariable",
    },
    "contrib.learn": {_SMALL: "ModeKeys"},
    "contrib.learn.preprocessing": _VOCABULARY,
    "contrib.learn.python.learn.preprocessing": _VOCABULARY,
    "contrib.learn.python.learn.preprocessing.text": _VOCABULARY,
    "contrib.learn.python.learn.preprocessing.categorical_vocabulary": {".parts.vocabulary": "CategoricalVocabulary"},
    "contrib.learn.python.learn.datasets.base": {".parts.mnist": "Datasets"},
    "examples.tutorials.mnist.input_data": {".parts.mnist": "read_data_sets"},
}

# Packages of 1.15, and the modules below each that tf-slim has under the same name.
_IN_SLIM = {
    ("slim", "tf_slim"): "nets",
    ("slim.python.slim", "tf_slim"): "data evaluation learning model_analyzer nets queues summaries",
    (
        "layers.python.layers",
        "tf_slim.layers",
    ): "initializers layers normalization optimizers regularizers summaries utils",
    ("framework.python.ops", "tf_slim.ops"): "arg_scope variables",
    ("training.python.training", "tf_slim.training"): "evaluation training",
    ("losses.python.losses", "tf_slim.losses"): "loss_ops",
    ("metrics.python.ops", "tf_slim.metrics"): "metric_ops",
}

# A module: the one that stands for it as a whole.
WHOLE: dict[str, str] = {
    **{f"contrib.{old}.{name}": f"{new}.{name}" for (old, new), names in _IN_SLIM.items() for name in names.split()},
    "contrib.framework.nest": f"{_INSIDE}.util.nest",
    "contrib.training.python.training.hparam": ".parts.hparams",
    "contrib.rnn.python.ops.gru_ops": ".parts.cells",
    "contrib.rnn.python.ops.lstm_ops": ".parts.cells",
    "contrib.rnn.python.ops.rnn_cell": ".parts.cells",
    "contrib.rnn.python.ops.rnn": ".parts.cell_wrappers",
    "contrib.cudnn_rnn.python.layers.cudnn_rnn": ".parts.cudnn_layers",
    "contrib.seq2seq.python.ops.attention_wrapper": ".parts.attention",
    "contrib.seq2seq.python.ops.basic_decoder": ".parts.decoding",
    "contrib.seq2seq.python.ops.beam_search_decoder": ".parts.beam_search",
    "contrib.seq2seq.python.ops.decoder": ".parts.decoding",
    "contrib.seq2seq.python.ops.helper": ".parts.decoding_helpers",
    "contrib.seq2seq.python.ops.loss": ".parts.decoding",
    "contrib.legacy_seq2seq.python.ops.seq2seq": ".parts.legacy_seq2seq",
    "contrib.crf.python.ops.crf": ".parts.crf",
    "contrib.tpu.python.tpu.tpu_config": f"{_TPU_ESTIMATOR}.tpu_config",
    "contrib.tpu.python.tpu.tpu_estimator": f"{_TPU_ESTIMATOR}.tpu_estimator",
    "contrib.tpu.python.tpu.tpu_function": f"{_INSIDE}.tpu.tpu_function",
    "contrib.tpu.python.tpu.tpu_optimizer": f"{_INSIDE}.tpu.tpu_optimizer",
    "contrib.keras": "tensorflow.keras",
    "contrib.tensorboard.plugins.projector": "tensorboard.plugins.projector",
    "contrib.learn.python.learn.datasets.mnist": ".parts.mnist",
}
