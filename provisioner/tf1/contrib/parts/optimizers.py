"""The optimizers of `tf.contrib.opt`."""

from __future__ import annotations

from typing import Any, Callable

import numpy
import tensorflow.compat.v1 as tf


class LazyAdamOptimizer(tf.train.AdamOptimizer):
    """Adam that, for a sparse gradient, changes only the rows that it names."""

    def _resource_apply_sparse(self, grad: Any, var: Any, indices: Any) -> Any:
        settings = (self._lr_t, self._beta1_t, self._beta2_t, self._epsilon_t, *self._get_beta_accumulators())
        rate, beta1, beta2, epsilon, power1, power2 = (tf.cast(value, var.dtype.base_dtype) for value in settings)
        writes = []

        def averaged(slot: str, decay: Any, news: Any) -> Any:
            average = self.get_slot(var, slot)
            rows = decay * tf.gather(average, indices) + (1 - decay) * news
            writes.append(tf.scatter_update(average, indices, rows, self._use_locking))
            return rows

        direction = averaged("m", beta1, grad) / (tf.sqrt(averaged("v", beta2, grad * grad)) + epsilon)
        step = rate * tf.sqrt(1 - power2) / (1 - power1) * direction
        return tf.group(tf.scatter_sub(var, indices, step, self._use_locking), *writes)

    def _apply_sparse(self, grad: Any, var: Any) -> Any:
        return self._resource_apply_sparse(grad.values, var, grad.indices)


class DecoupledWeightDecayExtension(tf.train.Optimizer):
    """Shrinks each variable by the share `weight_decay` before the next optimizer among the bases updates it."""

    def __init__(self, weight_decay: Any, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._weight_decay = weight_decay
        self._only: set[int] = set()

    def minimize(self, *args: Any, decay_var_list: Any = None, **kwargs: Any) -> Any:
        if decay_var_list:
            raise NotImplementedError(
                "TensorFlow 1.15 ignored decay_var_list in minimize, and decayed every variable. "
                "Leave it out for the same numbers, or give it to apply_gradients."
            )
        return super().minimize(*args, **kwargs)

    def apply_gradients(
        self, grads_and_vars: Any, global_step: Any = None, name: Any = None, decay_var_list: Any = None
    ) -> Any:
        self._only = {id(variable) for variable in decay_var_list or ()}
        return super().apply_gradients(grads_and_vars, global_step, name)

    def _after_decay(self, var: Any, rows: Any = None) -> Any:
        if self._only and id(var) not in self._only:
            return tf.control_dependencies([])
        share = self._weight_decay() if callable(self._weight_decay) else self._weight_decay
        if rows is None:
            return tf.control_dependencies([tf.assign_sub(var, share * var, self._use_locking)])
        return tf.control_dependencies([tf.scatter_sub(var, rows, share * tf.gather(var, rows), self._use_locking)])

    def _apply_dense(self, grad: Any, var: Any) -> Any:
        with self._after_decay(var):
            return super()._apply_dense(grad, var)

    def _resource_apply_dense(self, grad: Any, var: Any) -> Any:
        with self._after_decay(var):
            return super()._resource_apply_dense(grad, var)

    def _apply_sparse(self, grad: Any, var: Any) -> Any:
        with self._after_decay(var, grad.indices):
            return super()._apply_sparse(grad, var)

    def _resource_apply_sparse(self, grad: Any, var: Any, indices: Any) -> Any:
        with self._after_decay(var, indices):
            return super()._resource_apply_sparse(grad, var, indices)


def extend_with_decoupled_weight_decay(base_optimizer: type) -> type:
    return type("OptimizerWithDecoupledWeightDecay", (DecoupledWeightDecayExtension, base_optimizer), {})


class AdamWOptimizer(DecoupledWeightDecayExtension, tf.train.AdamOptimizer):
    def __init__(
        self, weight_decay: Any, learning_rate: Any = 0.001, beta1: Any = 0.9, beta2: Any = 0.999, epsilon: Any = 1e-8,
        use_locking: bool = False, name: str = "AdamW",
    ) -> None:  # fmt: skip
        super().__init__(weight_decay, learning_rate, beta1, beta2, epsilon, use_locking, name)


class MomentumWOptimizer(DecoupledWeightDecayExtension, tf.train.MomentumOptimizer):
    def __init__(
        self, weight_decay: Any, learning_rate: Any, momentum: Any, use_locking: bool = False, name: str = "MomentumW",
        use_nesterov: bool = False,
    ) -> None:  # fmt: skip
        super().__init__(weight_decay, learning_rate, momentum, use_locking, name, use_nesterov)


class ScipyOptimizerInterface:
    """Minimizes a loss with `scipy.optimize.minimize`, which sees all the variables as one vector."""

    def __init__(
        self, loss: Any, var_list: Any = None, equalities: Any = None, inequalities: Any = None,
        var_to_bounds: Any = None, **optimizer_kwargs: Any,
    ) -> None:  # fmt: skip
        self.optimizer_kwargs = optimizer_kwargs
        self._variables = tf.trainable_variables() if var_list is None else list(var_list)
        self._ranges = var_to_bounds
        self._loss = self._with_slope(loss)
        kinds = (("eq", equalities), ("ineq", inequalities))
        self._constraints = [(kind, self._with_slope(term)) for kind, terms in kinds for term in terms or ()]
        self._results = [tf.placeholder(variable.dtype.base_dtype, variable.shape) for variable in self._variables]
        self._store = [variable.assign(result) for variable, result in zip(self._variables, self._results)]

    def _with_slope(self, term: Any) -> tuple[Any, Any]:
        slopes = tf.gradients(term, self._variables, unconnected_gradients="zero")
        return term, tf.concat([tf.reshape(slope, [-1]) for slope in slopes], 0)

    def _cut(self, vector: Any) -> list[Any]:
        shapes = [variable.shape for variable in self._variables]
        pieces = numpy.split(vector, numpy.cumsum([shape.num_elements() for shape in shapes])[:-1])
        return [piece.reshape(shape.as_list()) for piece, shape in zip(pieces, shapes)]

    def _bounds(self) -> list[Any] | None:
        if self._ranges is None:
            return None
        pairs: list[Any] = []
        for variable in self._variables:
            limits = self._ranges.get(variable, (-numpy.inf, numpy.inf))
            pairs += zip(*(numpy.broadcast_to(limit, variable.shape.as_list()).flat for limit in limits))
        return pairs

    def minimize(
        self, session: Any = None, feed_dict: Any = None, fetches: Any = None, step_callback: Any = None,
        loss_callback: Any = None, **run_kwargs: Any,
    ) -> None:  # fmt: skip
        import scipy.optimize  # type: ignore[import-untyped]  # only this optimizer needs scipy

        session = session or tf.get_default_session()

        def evaluator(wanted: Any) -> Callable[[Any], Any]:
            return lambda vector: session.run(
                wanted, {**dict(zip(self._variables, self._cut(vector))), **(feed_dict or {})}
            )

        def objective(vector: Any) -> tuple[Any, Any]:
            (loss, slope), watched = evaluator((self._loss, list(fetches or ())))(vector)
            if loss_callback:
                loss_callback(*watched)
            return loss, slope.astype("float64")

        constraints = [
            {"type": kind, "fun": evaluator(term), "jac": evaluator(slope)} for kind, (term, slope) in self._constraints
        ]
        start = numpy.concatenate([value.ravel() for value in session.run(self._variables)])
        result = scipy.optimize.minimize(
            objective, start, jac=True, bounds=self._bounds(), constraints=constraints, callback=step_callback,
            **{"method": "L-BFGS-B", **self.optimizer_kwargs},
        )  # fmt: skip
        session.run(self._store, dict(zip(self._results, self._cut(result.x))), **run_kwargs)
