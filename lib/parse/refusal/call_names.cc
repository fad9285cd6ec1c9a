#include "lib/parse/refusal/call_names.h"

#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_map.h"
#include "absl/strings/strip.h"
#include "lib/text/pattern.h"

namespace sbdiag {

namespace {

struct Call {
  const char* name;
  Access access;
  const char* words;            // an alternation of what messages call it
  const char* programs;         // those whose failures are this call unless they say otherwise
  const char* capability = "";  // that Linux asks for, by the ERRORS of the call's manual page
};

// The first row that a message mentions wins, so specific wordings stand before general ones.
constexpr Call kCalls[] = {
    {"getcwd", Access::kList, "getcwd|uv_cwd|current (?:working )?directory", "pwd"},
    {"shmget", Access::kIpc, "shmget|shared memory segment", ""},
    {"shmctl", Access::kIpc, "shmctl", "ipcrm"},
    {"shmat", Access::kIpc, "shmat", ""},
    {"semget", Access::kIpc, "semget|semctl|semop|create semaphores", ""},
    {"sem_open", Access::kIpc, "sem_open|SemLock", ""},
    {"shm_open", Access::kIpc, "shm_open", ""},
    {"netlink", Access::kSystem,
     "RTNETLINK|[Nn]etlink|SIOC[A-Z]+|TUNSETIFF|u?tun(?:/tap)? "
     "device|ip6?tables|nft(?:ables)?|SO_MARK|SO_BINDTODEVICE|IP_TRANSPARENT",
     "ip tc ifconfig iptables wg route", "NET_ADMIN"},
    {"raw-socket", Access::kSystem, "SOCK_RAW|[AP]F_PACKET|raw[ -]socket|icmp\\w*|ICMP|pcap\\w*",
     "ping ping6 tcpdump nmap traceroute", "NET_RAW"},
    {"bpf", Access::kSystem, "e?bpf|e?BPF|BPF_\\w+", "", "BPF"},
    {"perf_event_open", Access::kSystem, "perf_event_open", "perf", "PERFMON"},
    {"mlock", Access::kSystem, "mlock(?:all|2)?|lock (?:JVM )?memory", "", "IPC_LOCK"},
    {"reboot", Access::kSystem, "reboot|kexec_\\w*load", "", "SYS_BOOT"},
    {"ioperm", Access::kSystem, "ioperm|iopl", "", "SYS_RAWIO"},
    {"swapon", Access::kSystem, "swapo(?:n|ff)|quotactl|fanotify_init|setns", "swapon swapoff nsenter", "SYS_ADMIN"},
    {"open_by_handle_at", Access::kSystem, "open_by_handle_at", "", "DAC_READ_SEARCH"},
    {"audit", Access::kSystem, "audit_log_\\w+|audit (?:message|system|netlink)", "auditctl", "AUDIT_WRITE"},
    {"setsid", Access::kSystem, "setsid|setpgid|setpgrp", ""},
    {"io_uring", Access::kSystem, "io_uring\\w*", ""},
    {"socketpair", Access::kSystem, "socketpair|recvfrom|recvmsg|getsockname|[gs]etsockopt", ""},
    {"mprotect", Access::kSystem, "mprotect|executable stack|mmap", ""},
    {"setrlimit", Access::kSystem, "setrlimit|prlimit\\w*|RLIMIT_\\w+|ulimit|[Rr]limits?|resource limit", "",
     "SYS_RESOURCE"},
    {"setpriority", Access::kSystem,
     "setpriority|niceness|ioprio_set|sched_set\\w+|pthread_setschedparam|set_mempolicy|mbind|[Rr]eal-?time",
     "renice chrt", "SYS_NICE"},
    {"setflags", Access::kSystem, "setting flags|FS_IOC_SETFLAGS", "", "LINUX_IMMUTABLE"},
    {"mknod", Access::kSystem, "mknod(?:at)?", "mknod", "MKNOD"},
    {"chroot", Access::kSystem, "chroot|change root directory|pivot_root", "chroot", "SYS_CHROOT"},
    {"settime", Access::kSystem, "settimeofday|clock_settime|adjtimex?|set date", "", "SYS_TIME"},
    {"sethostname", Access::kSystem, "set(?:host|domain)name", "hostname", "SYS_ADMIN"},
    {"init_module", Access::kSystem, "(?:f?init|delete)_module|could not insert", "modprobe insmod", "SYS_MODULE"},
    {"syslog", Access::kSystem, "klogctl|read kernel buffer", "dmesg", "SYSLOG"},
    {"capset", Access::kSystem, "capset|cap_set_\\w+|[Cc]apabilit(?:y|ies)|CAP_[A-Z_]+", "setcap", "SETPCAP"},
    {"personality", Access::kSystem,
     "personality|address space randomization|keyctl|userfaultfd|close_range|faccessat2", ""},
    {"sysctl", Access::kSysctl, "sysctl(?:byname)?|uv_uptime", "sysctl"},
    {"ioctl", Access::kIoctl, "ioctl|TIOC[A-Z]+|setRawMode|tcsetattr|tcgetattr|openpty", "stty"},
    {"bind", Access::kBind, "[Bb]ind(?:ing)?|[Ll]isten|make_sock", "nc ncat netcat"},
    {"connect", Access::kConnect,
     "[Cc]onnectx?|dial|sendto|sendmsg|socket|SocketException|Connection failed|[Cc]onnection to", "ssh curl"},
    {"kill", Access::kSignal, "kill|killpg", "kill pkill killall"},
    {"chmod", Access::kOwn, "[fl]?chmod(?:at)?|(?:chang|sett?)\\w* (?:file )?(?:permissions|mode)", "chmod"},
    {"chown", Access::kOwn, "[fl]?[Cc]hown(?:at)?|chgrp|(?:chang|sett?)\\w* (?:owner\\w*|group)|preserve ownership",
     "chown chgrp", "CHOWN"},
    {"utimes", Access::kOwn, "f?utime\\w*|set\\w* times|chflags", "chflags chattr"},
    {"mount", Access::kSystem, "u?mount(?:ing)?|fusermount3?|loop device", "mount umount losetup", "SYS_ADMIN"},
    {"execve", Access::kExec, "fork/exec", ""},
    {"clone", Access::kSystem, "clone3?|unshare|fork", "unshare"},
    {"ptrace", Access::kSystem, "ptrace|PTRACE_\\w+|process_vm_readv|attach to process", "strace gdb", "SYS_PTRACE"},
    {"setgid", Access::kSystem, "set(?:re|res|e)?gid|setgroups|initgroups|set groups|change gid", "", "SETGID"},
    {"setuid", Access::kSystem, "set(?:re|res|e)?uid|switching to|change (?:user|uid)", "su-exec gosu", "SETUID"},
    {"execve", Access::kExec,
     "exec(?:v[ep]?)?|(?:posix_)?spawn(?:Sync|p)?|bad interpreter|execute|to run command|[Cc]annot run program|start "
     "process|child_exception_type",
     "env xargs timeout nice nohup setsid stdbuf"},
    {"mkdir", Access::kCreate,
     "mkdir(?:at)?|mkdtemp|makedirs|dir_s_mkdir|mkpath|create_?[Dd]ir\\w*|CreateDirectory|[Cc]reat\\w+ (?:\\w+ "
     ")?(?:directory|dir|folder)",
     "mkdir"},
    {"rename", Access::kRemove, "rename(?:at2?)?|cannot move", "mv"},
    {"unlink", Access::kRemove, "unlink(?:at)?|rmdir|remove|delete|rmtree", "rm rmdir unlink"},
    {"link", Access::kCreate, "(?:sym)?link(?:at)?|(?:symbolic|hard) link", "ln"},
    {"opendir", Access::kList, "scandir|opendir|readdir|listdir|open directory|fts_read", "ls find du"},
    {"fsync", Access::kWrite, "f?sync|flock", ""},
    {"open", Access::kCreate, "[Cc]reat(?:e|ing)|mkstemp|O_CREAT|touch|copyfile|cannot copy", "touch mktemp"},
    {"setxattr", Access::kWrite, "[fl]?(?:set|remove)xattr", ""},
    {"write", Access::kWrite, "writ(?:e|ing)\\w*|append\\w*|O_WRONLY|O_RDWR|truncate|save", "tee"},
    {"stat", Access::kStat, "[lf]?stat[x]?|newfstatat|realpath|readlink|cannot access|chdir|cd", "stat"},
    {"open", Access::kRead, "read(?:ing|File\\w*)?|O_RDONLY|getxattr", "cat head tail grep rg less source wc"},
    {"open", Access::kUnknown, "f?[Oo]pen(?:at|ing)?|rb_sysopen", ""},
};

// One pattern with a group for each row.
const Pattern& AnyCall() {
  static const Pattern kPattern = [] {
    std::vector<std::string> groups;
    for (const Call& call : kCalls) groups.push_back(absl::StrCat("(", call.words, ")"));
    return Pattern(absl::StrCat("\\b(?:", Join(groups, "|"), ")\\b"));
  }();
  return kPattern;
}

// Telling which of so many groups matched is slow, and messages use the same few words again and again.
const Call* CallOfWords(string_view words) {
  thread_local absl::flat_hash_map<std::string, const Call*> known;
  if (known.size() > 1'000) known.clear();
  const Call*& call = known[words];
  if (call != nullptr) return call;
  const Match match = AnyCall().Find(words);
  return call = absl::c_find_if(
             kCalls, [&](const Call& row) { return !match[static_cast<size_t>(&row - kCalls) + 1].empty(); });
}

const Call* CallOfProgram(string_view program) {
  static const auto& kByProgram = *[] {
    auto* calls = new absl::flat_hash_map<string_view, const Call*>;
    for (const Call& call : kCalls) {
      for (const string_view name : Words(call.programs)) calls->emplace(name, &call);
    }
    return calls;
  }();
  const auto found = kByProgram.find(program);
  return found == kByProgram.end() ? std::end(kCalls) : found->second;
}

}  // namespace

void NameCall(string_view words, Failure& failure) {
  static const Pattern kNoClue(R"((?i)read-only file ?system)");
  // perror() puts a call's name where a program's stands.
  if (words.find(": ") != words.rfind(": ") || !IsCallName(failure.process)) {
    if (!failure.process.empty()) absl::ConsumePrefix(&words, failure.process + ": ");
  }
  const std::string text = absl::StrContains(words, "ead-only") ? kNoClue.Replace(words, " ") : std::string(words);
  const Call* best = std::end(kCalls);
  for (const string_view mention : AnyCall().Texts(text)) best = std::min(best, CallOfWords(mention));
  if (best == std::end(kCalls)) best = CallOfProgram(failure.process);
  if (best == std::end(kCalls)) return;
  failure.call = best->name;
  failure.access = best->access;
  failure.capability = best->capability;
}

bool NamesItsOperand(string_view program) {
  const Call* call = CallOfProgram(program);
  return OneOf(program, {"cp", "sed", "sort"}) ||
         (call != std::end(kCalls) && IsFileAccess(call->access) && call->access != Access::kExec);
}

bool IsCallName(string_view word) { return AnyCall().Texts(word) == std::vector{word}; }

}  // namespace sbdiag
