package plan

import (
	"maps"
	"slices"

	"github.com/workloadkit/workloadkit/ensure/internal/tree"
)

// An Obstacle is fields of other managers that may exclude those which a write sets in a custom resource.
type Obstacle struct {
	Managers, Paths []string
	// Preview is a JSON merge patch with the effect of the write, and without those fields.
	Preview *tree.Node
}

// A neighbour is a field of other managers that stays, in a struct of which the write sets another field.
type neighbour struct {
	node     *tree.Node
	path     string
	managers []string
}

// maxSingleObstacles bounds the dry runs that one refusal costs.
const maxSingleObstacles = 4

// Obstacles returns guesses at why the server has refused the write, the narrowest first: each
// field alone if there are few, and then all. The exclusions of built-in kinds are known, so those have none.
func (d Decision) Obstacles() []Obstacle {
	r := d.removals
	if r.intent.IsBuiltIn() {
		return nil
	}
	neighbours := r.findNeighbours(r.want, r.live.root, nil, r.live.findAuthors())
	var obstacles []Obstacle
	if len(neighbours) <= maxSingleObstacles {
		for _, one := range neighbours {
			obstacles = append(obstacles, r.without(one))
		}
	}
	if len(neighbours) > 1 {
		obstacles = append(obstacles, r.without(neighbours...))
	}
	return obstacles
}

func (r *removals) findNeighbours(want, live *tree.Node, path tree.Path, owners authors) (found []neighbour) {
	if r.live.isAtomic(live) || want.Kind != live.Kind {
		return nil
	}
	setsField := false
	for index, counterpart := range tree.Counterparts(want, live, live.Keys) {
		child := want.Children[index]
		switch {
		case len(path) == 0 && child.Name == "metadata":
		case counterpart == nil:
			setsField = true
		case child.IsScalar(): // as in `type: Git`, which says what may be beside it
			setsField = setsField || !tree.Equal(child, counterpart)
		default:
			inside := append(slices.Clip(path), tree.StepBy(live.Keys, want, index))
			found = append(found, r.findNeighbours(child, counterpart, inside, owners)...)
		}
	}
	if !setsField || live.Kind != tree.Object {
		return found
	}
	for _, child := range live.Children {
		if r.wanted[child] || r.remove[child] || r.ignored.Within(child) {
			continue
		}
		// What stays of a struct that we take over is nobody's.
		managers := slices.DeleteFunc(owners.of(child), func(manager string) bool { return slices.Contains(r.intent.request.TakeOver, manager) })
		if len(managers) > 0 {
			found = append(found, neighbour{child, append(slices.Clip(path), tree.FieldStep(child.Name)).String(), managers})
		}
	}
	return found
}

func (r *removals) without(neighbours ...neighbour) Obstacle {
	trial := *r
	trial.remove = maps.Clone(r.remove)
	var managers, paths []string
	for _, one := range neighbours {
		trial.remove[one.node] = true
		managers, paths = append(managers, one.managers...), append(paths, one.path)
	}
	return Obstacle{Managers: sortedSet(managers), Paths: sortedSet(paths), Preview: trial.preview()}
}

// WithoutTakeOver returns a JSON merge patch with the effect of the write, but for what a take-over removes. It is nil if that is nothing.
func (d Decision) WithoutTakeOver() *tree.Node {
	trial := *d.removals
	trial.remove = maps.Clone(trial.remove)
	maps.DeleteFunc(trial.remove, func(n *tree.Node, _ bool) bool {
		return trial.live.subtreeOwners(n)&removable == takenOver
	})
	if len(trial.remove) == len(d.removals.remove) {
		return nil
	}
	return trial.preview()
}
