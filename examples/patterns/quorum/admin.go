package quorum

import "context"

// Admin is the database's own administrative client. It knows a member by its pod's name.
//
// Each method may be called again for the same step. An error from readiness.Waiting
// shows in the Store's conditions, and is retried as a wait.
type Admin interface {
	// Leader returns a wait unless all members are in sync, and none is joining or leaving.
	Leader(ctx context.Context, store *Store) (string, error)
	// StepDown returns nil once another member leads, or if there is no other.
	StepDown(ctx context.Context, store *Store, leader string) error
	// Decommission returns a wait until the others have a quorum without the member, and
	// have taken over its data and any leadership. It returns nil for one that never joined.
	Decommission(ctx context.Context, store *Store, member string) error
	// Recommission takes a decommission back.
	Recommission(ctx context.Context, store *Store, member string) error
}
