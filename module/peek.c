// SPDX-License-Identifier: GPL-2.0
/*
 * Reading a few bytes of another task's memory, or giving up at once.
 *
 * get_user_pages_remote() will not do. Older kernels cannot tell it not to fault
 * pages in. It may reschedule, so that a starved reader would hold a tenant's
 * mmap lock for long. And it needs a reference to the mm, whose last mmput() is
 * a whole exit. So we walk the page tables, under locks that are only tried.
 */
#include "peek.h"

#include <linux/fs.h>
#include <linux/mm.h>
#include <linux/uaccess.h>

#include "compat.h"

/*
 * Returns 0 if no page is mapped at @address. The mmap lock keeps the upper
 * tables of a mapping in place. The lowest can be freed, but only after RCU.
 */
static unsigned long mapped_pfn(struct mm_struct *mm, unsigned long address)
{
	pgd_t *pgd = pgd_offset(mm, address);
	p4d_t *p4d;
	pud_t pud;
	pmd_t pmd;
	pte_t pte;

	if (pgd_none(*pgd) || pgd_bad(*pgd))
		return 0;
	p4d = p4d_offset(pgd, address);
	if (p4d_none(*p4d) || p4d_bad(*p4d))
		return 0;
	pud = READ_ONCE(*pud_offset(p4d, address));
	if (!pud_present(pud) || pud_leaf(pud) || pud_bad(pud))
		return 0;

	pmd = READ_ONCE(*pmd_offset(&pud, address));
	if (!pmd_present(pmd))
		return 0;
	if (pmd_leaf(pmd) || pmd_trans_huge(pmd))
		return pmd_pfn(pmd) + pte_index(address);
	if (pmd_bad(pmd))
		return 0;

	pte = READ_ONCE(*pte_offset_kernel(&pmd, address));
	return pte_present(pte) ? pte_pfn(pte) : 0;
}

/* A device's memory must not be touched, and hugetlbfs's tables follow other rules. */
static bool is_plain_memory(const struct vm_area_struct *vma, unsigned long address)
{
	return vma && vma->vm_start <= address && vma->vm_flags & VM_READ &&
	       !(vma->vm_flags & (VM_IO | VM_PFNMAP | VM_MIXEDMAP | VM_HUGETLB)) &&
	       !vma_is_dax(vma);
}

static bool peek_in_page(struct mm_struct *mm, unsigned long address, void *buf, size_t size)
{
	unsigned long pfn;

	if (!is_plain_memory(find_vma(mm, address), address))
		return false;
	pfn = mapped_pfn(mm, address);
	if (!pfn || !pfn_valid(pfn) || PageHWPoison(pfn_to_page(pfn)) ||
	    copy_from_kernel_nofault(buf, __va(PFN_PHYS(pfn)) + offset_in_page(address), size))
		return false;

	/* We have no reference, so the page may have become another's during the copy. */
	smp_rmb();
	return mapped_pfn(mm, address) == pfn;
}

/*
 * @size is at most a page. Needs an RCU section, in a task that holds no raw
 * spinlock. Returns false if the memory is not resident, or its map is busy.
 */
bool lockstat_peek(struct task_struct *p, unsigned long address, void *buf, size_t size)
{
	const size_t first = min_t(size_t, size, PAGE_SIZE - offset_in_page(address));
	struct mm_struct *mm;
	bool done = false;

	/* This is task_lock(), without which @p cannot give up its mm. */
	if (!spin_trylock(&p->alloc_lock))
		return false;
	mm = p->mm;
	/* mmap_read_trylock() has a tracepoint, which on RT takes a sleeping lock. */
	if (mm && down_read_trylock(&mm->mmap_lock)) {
		address = untagged_addr(address);
		done = peek_in_page(mm, address, buf, first) &&
		       (first == size ||
			peek_in_page(mm, address + first, buf + first, size - first));
		up_read(&mm->mmap_lock);
	}
	spin_unlock(&p->alloc_lock);
	return done;
}
