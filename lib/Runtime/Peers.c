#include "Peers.h"

#include "Machine.h"

__attribute__((used)) Peer ingot_rt_peer;

typedef struct Note {
  uint32_t ownerBytes, valueBytes, type;
  char owner[8];
  /// From here to the peer, which needs no relocation at load time.
  char distance[8];
} Note;

#define TEXT(x) #x
#define TEXT_OF(x) TEXT(x)
// clang-format off
__asm__(".pushsection .note.ingot.peer, \"a\", %note\n"
        ".balign 4\n"
        ".long 6, 8, " TEXT_OF(INGOT_SHARING_VERSION) "\n"
        ".ascii \"Ingot\\0\\0\\0\"\n"
        ".quad ingot_rt_peer - .\n"
        ".popsection\n");
// clang-format on

typedef struct Search {
  bool (*visit)(Peer *, void *);
  void (*finish)(void *);
  void *state;
} Search;

static bool visitNotes(const char *at, size_t bytes, const Search *search) {
  while (bytes >= sizeof(Note)) {
    const Note *note = (const Note *)at;
    size_t size = offsetof(Note, owner) + roundUp(note->ownerBytes, 4) +
                  roundUp(note->valueBytes, 4);
    if (size == sizeof(Note) && note->type == INGOT_SHARING_VERSION &&
        memcmp(note->owner, "Ingot", sizeof "Ingot") == 0) {
      int64_t distance;
      memcpy(&distance, note->distance, sizeof distance);
      if (search->visit((Peer *)(note->distance + distance), search->state))
        return true;
    }
    if (size > bytes)
      break;
    at += size;
    bytes -= size;
  }
  return false;
}

/// Tools that edit a library may leave its notes outside of what is mapped.
static bool isMapped(const struct dl_phdr_info *file, const Elf64_Phdr *notes) {
  for (size_t i = 0; i < file->dlpi_phnum; ++i) {
    const Elf64_Phdr *load = &file->dlpi_phdr[i];
    if (load->p_type == PT_LOAD && load->p_vaddr <= notes->p_vaddr &&
        notes->p_vaddr + notes->p_memsz <= load->p_vaddr + load->p_memsz)
      return true;
  }
  return false;
}

static int visitFile(struct dl_phdr_info *file, size_t size, void *search) {
  for (size_t i = 0; i < file->dlpi_phnum; ++i) {
    const Elf64_Phdr *segment = &file->dlpi_phdr[i];
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives a number.
    const char *notes = (const char *)(file->dlpi_addr + segment->p_vaddr);
    if (segment->p_type == PT_NOTE && segment->p_align <= 4 &&
        isMapped(file, segment) && visitNotes(notes, segment->p_memsz, search))
      return 1;
  }
  return 0;
}

static int searchOnce(struct dl_phdr_info *file, size_t size, void *argument) {
  Search *search = argument;
  dl_iterate_phdr(visitFile, search);
  search->finish(search->state);
  return 1;
}

void ingot_rt_search_peers(bool (*visit)(Peer *, void *),
                           void (*finish)(void *), void *state) {
  // This outer walk only holds the loader's lock, which is recursive, and the
  // one lock that all the copies have in common.
  dl_iterate_phdr(searchOnce, &(Search){visit, finish, state});
}
