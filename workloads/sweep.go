package workloads

import (
	"cmp"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"time"
)

// maxPoints bounds a suite's workloads, and its targets, after sweeps.
const maxPoints = 1000

// points returns the cartesian product of the swept settings, in which the last varies fastest.
// In each point a swept setting holds one value.
func (s settings) points(earlier int, where string) ([]settings, error) {
	count := 1
	for _, axis := range s {
		if axis.swept {
			count = min(count*len(axis.value.items), maxPoints+1)
		}
	}
	if earlier+count > maxPoints {
		return nil, failAt(where, "with sweeps expanded, the list is over the limit of %d entries", maxPoints)
	}
	points := []settings{s}
	for i, axis := range s {
		if !axis.swept {
			continue
		}
		var product []settings
		for _, point := range points {
			for _, value := range axis.value.items {
				next := slices.Clone(point)
				next[i].value = value
				product = append(product, next)
			}
		}
		points = product
	}
	return points, nil
}

// sweptValues describes a point that has been applied without error.
func (d *decoder) sweptValues(point settings, t reflect.Type) []SweepValue {
	var values []SweepValue
	for _, one := range point {
		if one.swept {
			values = append(values, d.sweptValue(one, t))
		}
	}
	return values
}

func (d *decoder) sweptValue(one setting, t reflect.Type) SweepValue {
	value := SweepValue{Name: strings.TrimPrefix(one.path, "options."), Text: cmp.Or(one.value.inline(), "none")}
	_, leaf, _ := findPath(t, one.path)
	if main := mainKeys[leaf]; main != "" {
		_, leaf, _ = findPath(leaf, main)
	}
	if one.path == "samples" {
		value.Text = filepath.Base(value.Text)
	}
	if one.path == "url" || secretName.MatchString(one.path) && t == reflect.TypeFor[Target]() {
		value.Text = redacted
	}
	// Text stays as it was written, so that no ${ENV} is given away.
	v := reflect.New(leaf).Elem()
	if !isScalar(leaf) || leaf.Kind() == reflect.String || d.decode(one.value, v, field{}, "") != nil {
		return value
	}
	value.Text = formatScalar(v)
	number, isNumber := magnitude(v)
	switch typed := v.Interface().(type) {
	case time.Duration:
		number = typed.Seconds()
	case Rate:
		number, isNumber = typed.PerSecond, typed.PerSecond > 0
	}
	if isNumber {
		value.Number = &number
	}
	return value
}

func pointName(family string, values []SweepValue) string {
	for _, value := range values {
		family += " " + value.Name + "=" + value.Text
	}
	return family
}
