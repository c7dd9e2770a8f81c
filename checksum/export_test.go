package checksum

// Entries returns how many owners, names, summaries and decisions a Tracker has in memory.
func Entries(t *Tracker) int {
	return len(t.owners) + len(t.byName) + len(t.summaries) + len(t.decisions)
}
