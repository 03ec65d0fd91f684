"""Products in strips."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from srpnmf_ros.acoustics.matrix_products import product


@given(st.sampled_from([(), (3,)]), st.integers(1, 150), st.integers(1, 150), st.integers(1, 400))
def test_a_product_is_the_same_however_it_is_cut(stack, rows, inner, columns):
    random = np.random.default_rng(0)
    left = random.random((*stack, rows, inner), np.float32)
    right = random.random((*stack, inner, columns), np.float32)
    np.testing.assert_allclose(product(left, right), left @ right, rtol=1e-4)
