package sqlio

// ColumnNames returns the names of the table's columns, in order.
func (t Table) ColumnNames() (names []string) {
	for _, match := range columnDefinition.FindAllStringSubmatch(t.Columns, -1) {
		names = append(names, match[1])
	}
	return names
}
