package config

// ProductTable says where the API looks products up.
type ProductTable struct{}
