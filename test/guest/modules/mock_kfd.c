// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Stands in for /dev/kfd, on which no queue can be created without a GPU. A process may open it once and create one
// queue, which is then listed below /sys/class/misc/mock_kfd/proc as KFD would list it.

#include <linux/fs.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/uaccess.h>
#include <uapi/linux/kfd_ioctl.h>

struct process {
  struct kobject *directory, *queues, *queue;
  struct kobj_attribute size_file;
  u32 ring_size;
};

static struct kobject* processes;

static ssize_t gpuid_show(struct kobject* queue, struct kobj_attribute* attribute, char* out) {
  return sysfs_emit(out, "4242");
}
static ssize_t type_show(struct kobject* queue, struct kobj_attribute* attribute, char* out) {
  return sysfs_emit(out, "0");
}
static ssize_t size_show(struct kobject* queue, struct kobj_attribute* attribute, char* out) {
  return sysfs_emit(out, "%u", container_of(attribute, struct process, size_file)->ring_size);
}
static struct kobj_attribute gpuid = __ATTR_RO(gpuid), type = __ATTR_RO(type);
static const struct attribute* queue_files[] = {&gpuid.attr, &type.attr, NULL};

static long create_queue(struct process* process, struct kfd_ioctl_create_queue_args __user* arguments) {
  if (get_user(process->ring_size, &arguments->ring_size)) return -EFAULT;
  process->size_file = (struct kobj_attribute)__ATTR_RO(size);
  process->queue = kobject_create_and_add("0", process->queues);
  if (!process->queue) return -ENOMEM;
  return sysfs_create_file(process->queue, &process->size_file.attr) ?: sysfs_create_files(process->queue, queue_files);
}

static long handle_ioctl(struct file* file, unsigned int command, unsigned long argument) {
  struct process* process = file->private_data;
  if (_IOC_NR(command) == _IOC_NR(AMDKFD_IOC_CREATE_QUEUE) && !process->queue) {
    return create_queue(process, (void __user*)argument);
  }
  if (_IOC_NR(command) == _IOC_NR(AMDKFD_IOC_DESTROY_QUEUE) && process->queue) {
    kobject_put(xchg(&process->queue, NULL));
    return 0;
  }
  return -EINVAL;
}

static int close_process(struct inode* inode, struct file* file) {
  struct process* process = file->private_data;
  kobject_put(process->queue);
  kobject_put(process->queues);
  kobject_put(process->directory);
  kfree(process);
  return 0;
}

static int open_process(struct inode* inode, struct file* file) {
  char pid[16];
  struct process* process = kzalloc(sizeof(*process), GFP_KERNEL);
  if (!process) return -ENOMEM;
  file->private_data = process;
  snprintf(pid, sizeof(pid), "%d", current->tgid);
  process->directory = kobject_create_and_add(pid, processes);
  if (process->directory) process->queues = kobject_create_and_add("queues", process->directory);
  if (process->queues) return 0;
  close_process(inode, file);
  return -ENOMEM;
}

static const struct file_operations file_ops = {
    .owner = THIS_MODULE,
    .open = open_process,
    .release = close_process,
    .unlocked_ioctl = handle_ioctl,
};
static struct miscdevice device = {.minor = MISC_DYNAMIC_MINOR, .name = KBUILD_MODNAME, .fops = &file_ops};

static int __init start(void) {
  const int error = misc_register(&device);
  if (error) return error;
  processes = kobject_create_and_add("proc", &device.this_device->kobj);
  if (!processes) misc_deregister(&device);
  return processes ? 0 : -ENOMEM;
}

static void __exit stop(void) {
  kobject_put(processes);
  misc_deregister(&device);
}

module_init(start);
module_exit(stop);
MODULE_DESCRIPTION("A stand-in for /dev/kfd in wavemeter's tests");
MODULE_LICENSE("Dual MIT/GPL");
