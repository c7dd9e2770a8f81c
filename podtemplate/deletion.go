package podtemplate

import (
	"cmp"
	"reflect"
	"strconv"

	corev1 "k8s.io/api/core/v1"
)

// A selection holds the fields by which a patch's "$patch: delete" item finds the
// items that it means. One that it leaves empty is open, and matches anything.
type selection [4]string

// openFields tells which fields of a selection are empty.
type openFields [len(selection{})]bool

// selected returns the indexes of the items that e deletes, in order.
func (k *keyedList) selected(list reflect.Value, e *edit) []int {
	if e == nil || len(e.deletes) == 0 {
		return nil
	}
	// However many patterns there are, they can leave fields open in only a few
	// ways. An item is looked up once for each way that the patch uses.
	patterns := make(map[selection]bool, len(e.deletes))
	ways := map[openFields]bool{}
	for _, item := range e.deletes {
		pattern := k.selectionOf(item)
		patterns[pattern] = true
		ways[pattern.open()] = true
	}
	var found []int
	for i := range list.Len() {
		item := k.selectionOf(list.Index(i)).or(k.selectionDefaults)
		for open := range ways {
			if patterns[item.less(open)] {
				found = append(found, i)
				break
			}
		}
	}
	return found
}

func (k *keyedList) selectionOf(item reflect.Value) selection {
	if k.selection != nil {
		return k.selection(item)
	}
	return selection{neverOpen(k.key(item))}
}

// neverOpen makes an empty key match only another empty key.
func neverOpen(key string) string { return "=" + key }

func (s selection) open() (open openFields) {
	for i, field := range s {
		open[i] = field == ""
	}
	return open
}

func (s selection) less(open openFields) selection {
	for i := range s {
		if open[i] {
			s[i] = ""
		}
	}
	return s
}

func (s selection) or(defaults selection) selection {
	for i := range s {
		s[i] = cmp.Or(s[i], defaults[i])
	}
	return s
}

func selectBy[T any](fields func(*T) selection) func(reflect.Value) selection {
	return func(item reflect.Value) selection { return fields(itemOf[T](item)) }
}

var (
	tolerationDefaults = selection{string(corev1.TolerationOpEqual)}
	portDefaults       = selection{string(corev1.ProtocolTCP)}
)

func tolerationSelection(t *corev1.Toleration) selection {
	// Without a key, a toleration is that of every taint.
	return selection{string(t.Operator), neverOpen(t.Key), t.Value, string(t.Effect)}
}

func portSelection(p *corev1.ContainerPort) selection {
	number := ""
	if p.ContainerPort != 0 {
		number = strconv.Itoa(int(p.ContainerPort))
	}
	return selection{string(p.Protocol), p.Name, number}
}

func spreadSelection(c *corev1.TopologySpreadConstraint) selection {
	return selection{neverOpen(c.TopologyKey), string(c.WhenUnsatisfiable)}
}
