package config

import "github.com/rollrank/rollrank/internal/rank"

// ProductTable is the products section: where the API looks products up.
type ProductTable = rank.ProductTable
