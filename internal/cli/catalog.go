package cli

import (
	"context"
	"errors"

	"github.com/rollrank/rollrank/internal/doctor"
	"github.com/rollrank/rollrank/io/sqlio"
	"github.com/rollrank/rollrank/io/sqlio/catalogsql"
)

func (a *app) catalogSchemas(withOrders bool) []sqlio.Schema {
	if withOrders {
		return []sqlio.Schema{catalogsql.Schema, catalogsql.OrderSchema}
	}
	return []sqlio.Schema{catalogsql.Schema}
}

func (a *app) seedCatalog(context.Context, *sqlio.DB) error { return errors.ErrUnsupported }

func (a *app) catalogFindings(context.Context, *sqlio.DB) []doctor.Finding { return nil }
