package ensure

// MakeLookUpsDue lets a test do without the minute for which a kind is taken for not installed.
func MakeLookUpsDue(e *Ensurer) {
	e.unserved.mu.Lock()
	defer e.unserved.mu.Unlock()
	for gvk, kind := range e.unserved.kinds {
		kind.lookedUp = kind.lookedUp.Add(-lookUpEvery)
		e.unserved.kinds[gvk] = kind
	}
}
