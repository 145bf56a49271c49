import unittest

import pricing


class TotalTest(unittest.TestCase):
    def test_only_a_bulk_order_costs_less(self):
        self.assertEqual([pricing.total("tea", 9), pricing.total("tea", 10)], [4050, 4050])
