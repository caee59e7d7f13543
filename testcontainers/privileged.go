package testcontainers

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/api/types/mount"

	"mqbench/backends"
)

// selfPath is where this binary is in a privileged container.
const selfPath = "/mqbench-helper"

// Privileged runs this binary with args, as root, in a privileged container of the image, and
// returns what it wrote. The container has this machine's loop devices, and dir at the same path: what
// it mounts under dir appears here, and stays after it has gone.
func (e *Engine) Privileged(ctx context.Context, image backends.Image, dir string, args ...string) (output string, err error) {
	if err := e.requireLocal("a privileged helper container"); err != nil {
		return "", err
	}
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	if dir, err = filepath.Abs(dir); err != nil {
		return "", err
	}
	if _, err := e.fetch(ctx, Reference(image)); err != nil {
		return "", err
	}
	if err := e.mark(); err != nil {
		return "", err
	}
	name := uniqueName()
	defer func() { err = errors.Join(err, e.remove(ctx, name)) }()
	id, err := e.create(ctx, blueprint{
		image: Reference(image), group: name, user: "0:0", workingDir: "/",
		host: container.HostConfig{
			// Enough to mount, and to open loop devices and their control node.
			CapAdd:      []string{"SYS_ADMIN"},
			Resources:   container.Resources{DeviceCgroupRules: []string{"b 7:* rw", "c 10:237 rw"}},
			SecurityOpt: []string{"apparmor=unconfined", "label=disable"},
			NetworkMode: "none", UsernsMode: "host",
			Mounts: []mount.Mount{
				{Type: mount.TypeBind, Source: self, Target: selfPath, ReadOnly: true},
				// The container's own /dev lacks loop devices that appear after its start.
				{Type: mount.TypeBind, Source: "/dev", Target: "/dev"},
				{Type: mount.TypeBind, Source: dir, Target: dir, BindOptions: &mount.BindOptions{Propagation: mount.PropagationRShared}},
			},
		},
	}, name, append([]string{selfPath}, args...))
	if err == nil {
		output, err = e.run(ctx, id, self)
	}
	switch {
	case err == nil:
		return output, nil
	case strings.Contains(err.Error(), "not a shared mount"):
		return "", backends.Unsupported("a container's mounts cannot reach %s, which is not on a shared mount (see mount --make-shared)", dir)
	case strings.Contains(output, "exec "+selfPath+" failed"):
		return "", backends.Unsupported("this binary cannot run in %s; build it with CGO_ENABLED=0", Reference(image))
	}
	return output, fmt.Errorf("the privileged helper: %w\n%s", err, strings.TrimSpace(logTail(output)))
}

// requireLocal refuses what works only if the engine is root on this machine's own kernel.
func (e *Engine) requireLocal(what string) error {
	kernel, _ := os.ReadFile("/proc/sys/kernel/osrelease")
	switch {
	case runtime.GOOS != "linux":
		return backends.Unsupported("%s needs Linux", what)
	case e.options.Distant, !strings.HasPrefix(e.api.DaemonHost(), "unix://"), e.info.OperatingSystem == "Docker Desktop",
		e.info.KernelVersion != strings.TrimSpace(string(kernel)):
		return backends.Unsupported("%s needs a container engine on this machine, not a remote one or one in a virtual machine", what)
	case slices.Contains(e.info.SecurityOptions, "name=rootless"):
		return backends.Unsupported("%s needs a container engine that runs as root", what)
	}
	return nil
}
