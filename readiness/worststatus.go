package readiness

// worstStatus keeps the worst of the statuses that the parts of one object
// give, and the first among equals. One that is not ready outweighs any that is.
type worstStatus struct {
	status Status
	exists bool
}

func (f *worstStatus) add(s Status) {
	if !f.exists || precedence(s) > precedence(f.status) {
		f.status, f.exists = s, true
	}
}

func precedence(s Status) int {
	switch {
	case s.Ready():
		return 0
	case s.State == Failed:
		return 4
	case s.Reason == ReasonPaused:
		return 3
	case s.Reason == ReasonNotObserved:
		return 2
	}
	return 1
}

// inPart names the part of the object that a status is about, such as a listener.
func inPart(part string, s Status) Status {
	if !s.Ready() {
		s.Message = part + ": " + s.Message
	}
	return s
}
