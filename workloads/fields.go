package workloads

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// field is one key of a file, as the tags of a struct's field describe it. Reading, writing,
// checking and the schema all follow it.
type field struct {
	reflect.StructField
	key       string
	omitEmpty bool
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
				StructField: f, key: key, omitEmpty: option == "omitempty",
				low: f.Tag.Get("min"), high: f.Tag.Get("max"), words: strings.Fields(f.Tag.Get("oneof")),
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

// parseScalar reads text into a value of any type that is written as one word or number.
func parseScalar(text string, v reflect.Value) (err error) {
	switch target := v.Addr().Interface().(type) {
	case *time.Duration:
		*target, err = ParseDuration(text)
	case *Size:
		*target, err = ParseSize(text)
	case *Rate:
		*target, err = ParseRate(text)
	case *Limit:
		*target, err = ParseLimit(text)
	case *bool:
		*target = slices.Contains([]string{"true", "yes", "on"}, plain(text))
		if !*target && !slices.Contains([]string{"false", "no", "off"}, plain(text)) {
			err = fmt.Errorf("%q is not true or false", text)
		}
	case *float64:
		*target, err = parseShare(text)
	case *uint64:
		if *target, err = strconv.ParseUint(text, 10, 64); err != nil {
			var n int64
			n, err = parseWhole(text)
			*target = uint64(n)
		}
	case *int, *int64:
		var n int64
		n, err = parseWhole(text)
		v.SetInt(n)
	default:
		v.SetString(text)
	}
	return err
}

func parseWhole(text string) (int64, error) {
	number, err := parseNumber(text)
	if err == nil && number != math.Trunc(number) {
		return 0, fmt.Errorf("%q is not a whole number", text)
	}
	if number > 1<<53 {
		return 0, fmt.Errorf("%q is too large", text)
	}
	return int64(number), err
}

// parseShare reads a number, or 25% for 0.25.
func parseShare(text string) (float64, error) {
	if percent, ok := strings.CutSuffix(text, "%"); ok {
		number, err := parseNumber(percent)
		return number / 100, err
	}
	return parseNumber(text)
}

func formatScalar(v reflect.Value) string {
	switch value := v.Interface().(type) {
	case time.Duration:
		return formatDuration(value)
	case float64:
		return formatNumber(value)
	}
	return fmt.Sprint(v.Interface())
}
