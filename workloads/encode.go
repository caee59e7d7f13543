package workloads

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
)

// encode is the reverse of decoding.
func encode(value any) *node {
	v := reflect.ValueOf(value)
	if _, oneWord := value.(fmt.Stringer); oneWord {
		return &node{kind: scalarNode, text: formatScalar(v)}
	}
	n := &node{kind: mapNode}
	switch v.Kind() {
	case reflect.Struct:
		for _, f := range fieldsOf(v.Type()) {
			if part := v.FieldByIndex(f.Index); !f.omitEmpty || !part.IsZero() {
				n.entries = append(n.entries, entry{key: f.key, value: encode(part.Interface())})
			}
		}
	case reflect.Map:
		texts := value.(map[string]string)
		for _, key := range slices.Sorted(maps.Keys(texts)) {
			n.entries = append(n.entries, entry{key: key, value: encode(texts[key])})
		}
	case reflect.Slice:
		n.kind = listNode
		for i := range v.Len() {
			n.items = append(n.items, encode(v.Index(i).Interface()))
		}
	default:
		n.kind, n.text = scalarNode, formatScalar(v)
	}
	return n
}
