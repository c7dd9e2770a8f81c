package wiring

// KnownOwners returns how many owners and labels a Kit has in memory.
func KnownOwners(k *Kit) int {
	k.owners.mu.RLock()
	defer k.owners.mu.RUnlock()
	return len(k.owners.labels) + len(k.owners.byLabel)
}
