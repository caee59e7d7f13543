package workloads

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// field is one key of a file, as the tags of a struct's field describe it. Reading, writing,
// checking and the schema all follow it.
type field struct {
	reflect.StructField
	key                 string
	omitEmpty, required bool
	// secret marks text in which an environment variable may be a credential.
	secret bool
	// low and high bound a number, or the entries of a list or map. They are text in the field's unit.
	low, high string
	words     []string
}

var fieldCache sync.Map

// fieldsOf lists the fields that have a yaml tag, those of embedded structs too.
func fieldsOf(t reflect.Type) []field {
	if cached, ok := fieldCache.Load(t); ok {
		return cached.([]field)
	}
	var fields []field
	for _, f := range reflect.VisibleFields(t) {
		if key, option, _ := strings.Cut(f.Tag.Get("yaml"), ","); key != "" && key != "-" {
			fields = append(fields, field{
				StructField: f, key: key, omitEmpty: option == "omitempty", required: option == "required",
				secret: f.Tag.Get("secret") != "",
				low:    f.Tag.Get("min"), high: f.Tag.Get("max"), words: strings.Fields(f.Tag.Get("oneof")),
			})
		}
	}
	fieldCache.Store(t, fields)
	return fields
}

// check holds a value against the field's bounds and words. Nothing may be negative.
func (f field) check(v reflect.Value) error {
	if v.Kind() == reflect.String && len(f.words) > 0 && !slices.Contains(f.words, v.String()) {
		return fmt.Errorf("%q is not one of %s", v.String(), strings.Join(f.words, ", "))
	}
	if v.Kind() == reflect.Slice || v.Kind() == reflect.Map {
		if most, err := strconv.Atoi(f.high); err == nil && v.Len() > most {
			return fmt.Errorf("%d entries are over the limit of %d", v.Len(), most)
		}
	}
	number, ok := magnitude(v)
	switch {
	case !ok:
	case math.IsNaN(number) || number < 0:
		return fmt.Errorf("%s is not from 0 up", formatScalar(v))
	case f.low != "" && number < f.bound(f.low):
		return fmt.Errorf("%s is under the least, which is %s", formatScalar(v), f.low)
	case f.high != "" && number > f.bound(f.high):
		return fmt.Errorf("%s is over the limit of %s", formatScalar(v), f.high)
	}
	return nil
}

// bound reads a tag. Tags are part of the program, so a broken one panics.
func (f field) bound(text string) float64 {
	v := reflect.New(f.Type).Elem()
	if err := parseScalar(text, v); err != nil {
		panic(err)
	}
	number, _ := magnitude(v)
	return number
}

func magnitude(v reflect.Value) (float64, bool) {
	switch {
	case v.CanInt():
		return float64(v.Int()), true
	case v.CanFloat():
		return v.Float(), true
	}
	return 0, false
}

// checkBounds checks every field that is not zero, at any depth.
func checkBounds(w Workload) error { return checkFields(reflect.ValueOf(w), "") }

func checkFields(v reflect.Value, prefix string) error {
	if v.Kind() == reflect.Slice {
		for i := range v.Len() {
			if err := checkFields(v.Index(i), prefix); err != nil {
				return err
			}
		}
	}
	if v.Kind() != reflect.Struct {
		return nil
	}
	for _, f := range fieldsOf(v.Type()) {
		value := v.FieldByIndex(f.Index)
		if value.IsZero() {
			continue
		}
		if err := f.check(value); err != nil {
			return refuse(prefix+f.key, "%v", err)
		}
		if err := checkFields(value, prefix+f.key+"."); err != nil {
			return err
		}
	}
	return nil
}
